# For promtool: the alerts that ./dev monitor does not raise in the demo's shop.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: A burst is no alert, but refusals that go on are.
    interval: 1m
    input_series:
      - series: tiered_cache_rejections_total{job="shop", instance="a", cache_manager="shop", cache="products", guard="rate"}
        values: 0+0x5 10+0x20 10+10x15 160+0x10
    promql_expr_test:
      - expr: count(ALERTS{alertname="TieredCacheLoadsRefused", alertstate="firing"})
        eval_time: 12m
        exp_samples: []
      - expr: count(ALERTS{alertname="TieredCacheLoadsRefused", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="TieredCacheLoadsRefused", alertstate="firing"})
        eval_time: 40m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="TieredCacheLoadsRefused", alertstate="firing"})
        eval_time: 50m
        exp_samples: []

  - name: Twice in half an hour is no alert, but three times are.
    interval: 1m
    input_series:
      - series: tiered_cache_flushes_total{job="shop", instance="a", cache_manager="shop"}
        values: 0+0x34 1+0x4 2+0x4 3+0x40
    promql_expr_test:
      - expr: count(ALERTS{alertname="TieredCacheL1Emptied", alertstate="firing"})
        eval_time: 44m
        exp_samples: []
      - expr: count(ALERTS{alertname="TieredCacheL1Emptied", alertstate="firing"})
        eval_time: 47m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="TieredCacheL1Emptied", alertstate="firing"})
        eval_time: 70m
        exp_samples: []

  - name: One value is enough.
    interval: 1m
    input_series:
      - series: tiered_cache_results_uncached_total{job="shop", instance="a", cache_manager="shop", cache="products"}
        values: 0+0x5 1+0x10
    promql_expr_test:
      - expr: count(ALERTS{alertname="TieredCacheResultsUncached", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: count(ALERTS{alertname="TieredCacheResultsUncached", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="TieredCacheResultsUncached", alertstate="firing"})
        eval_time: 13m
        exp_samples: []

  - name: The first build of a filter may take a quarter of an hour.
    interval: 1m
    input_series:
      - series: tiered_cache_degraded{job="shop", instance="a", cache_manager="shop", part="bloom_filter"}
        values: 1+0x20 0+0x5
    promql_expr_test:
      - expr: count(ALERTS{alertname="TieredCacheBloomFilterNotReady", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count(ALERTS{alertname="TieredCacheBloomFilterNotReady", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="TieredCacheBloomFilterNotReady", alertstate="firing"})
        eval_time: 22m
        exp_samples: []

  - name: The lag has to last for a minute.
    interval: 1m
    input_series:
      - series: tiered_cache_degraded{job="shop", instance="a", cache_manager="shop", part="row_changes"}
        values: 0 1 0 1 1 1 0
    promql_expr_test:
      - expr: count(ALERTS{alertname="TieredCacheRowChangesLate", alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count(ALERTS{alertname="TieredCacheRowChangesLate", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count(ALERTS{alertname="TieredCacheRowChangesLate", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="TieredCacheRowChangesLate", alertstate="firing"})
        eval_time: 6m
        exp_samples: []

  - name: One event is enough.
    interval: 1m
    input_series:
      - series: tiered_cache_rows_unreadable_total{job="shop", instance="a", cache_manager="shop"}
        values: 0+0x5 1+0x10
    promql_expr_test:
      - expr: count(ALERTS{alertname="TieredCacheRowChangesUnreadable", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: count(ALERTS{alertname="TieredCacheRowChangesUnreadable", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="TieredCacheRowChangesUnreadable", alertstate="firing"})
        eval_time: 13m
        exp_samples: []
