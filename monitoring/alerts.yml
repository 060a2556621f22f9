# Alert rules for Prometheus. docs/monitoring.md has the runbook of each.
groups:
  - name: tiered-cache
    rules:
      - alert: TieredCacheRedisDown
        expr: sum by (job, cache_manager) (tiered_cache_degraded{part="redis"}) > 0
        for: 10s
        labels:
          severity: page
        annotations:
          summary: "{{ $value }} node(s) of {{ $labels.cache_manager }} cannot use Redis, so their misses go to the origin."
          runbook: docs/monitoring.md#tieredcacheredisdown

      - alert: TieredCacheChangesFail
        expr: |
          sum by (job, cache_manager) (
            tiered_cache_degraded{part="redis"} * ignoring (part) tiered_cache_degraded{part="bus"}
          ) > 0
        for: 10s
        labels:
          severity: page
        annotations:
          summary: "{{ $value }} node(s) of {{ $labels.cache_manager }} reach neither Redis nor Kafka, so their changes throw."
          runbook: docs/monitoring.md#tieredcachechangesfail

      # A node remembers failed loads for a minute, so a shorter wait would page for a blip.
      - alert: TieredCacheOriginDown
        expr: sum by (job, cache_manager) (tiered_cache_degraded{part="origin"}) > 0
        for: 90s
        labels:
          severity: page
        annotations:
          summary: "Loads keep failing on {{ $value }} node(s) of {{ $labels.cache_manager }}, so only backups answer."
          runbook: docs/monitoring.md#tieredcacheorigindown

      - alert: TieredCacheLoadsRefused
        expr: |
          sum by (job, cache_manager, cache) (
            rate(tiered_cache_rejections_total{guard=~"concurrency|rate"}[5m])
          ) > 0
        for: 10m
        labels:
          severity: ticket
        annotations:
          summary: "Cache {{ $labels.cache }} of {{ $labels.cache_manager }} needs more loads than its limits allow."
          runbook: docs/monitoring.md#tieredcacheloadsrefused

      - alert: TieredCacheKafkaDown
        expr: sum by (job, cache_manager) (tiered_cache_degraded{part="bus"}) > 0
        for: 1m
        labels:
          severity: ticket
        annotations:
          summary: "{{ $value }} node(s) of {{ $labels.cache_manager }} cannot use Kafka, so a Redis failover would empty the cache."
          runbook: docs/monitoring.md#tieredcachekafkadown

      - alert: TieredCacheRedisFull
        expr: sum by (job, cache_manager) (tiered_cache_degraded{part="redis_memory"}) > 0
        for: 1m
        labels:
          severity: ticket
        annotations:
          summary: "The Redis of {{ $labels.cache_manager }} is full, or its sweep fails."
          runbook: docs/monitoring.md#tieredcacheredisfull

      # The second half sees a find from before the counter's first scrape.
      - alert: TieredCacheStaleEntries
        expr: |
          sum by (job, cache_manager, cache, against) (
            increase(tiered_cache_audits_total{result="stale"}[5m]) > 0
            or (tiered_cache_audits_total{result="stale"} > 0 unless tiered_cache_audits_total offset 5m)
          )
        labels:
          severity: ticket
        annotations:
          summary: "The auditor found a stale entry in cache {{ $labels.cache }} of {{ $labels.cache_manager }}."
          runbook: docs/monitoring.md#tieredcachestaleentries

      - alert: TieredCacheEventsSkipped
        expr: sum by (job, cache_manager) (increase(tiered_cache_events_malformed_total[5m])) > 0
        labels:
          severity: ticket
        annotations:
          summary: "The topic of {{ $labels.cache_manager }} has records that cannot be read, so their invalidations are lost."
          runbook: docs/monitoring.md#tieredcacheeventsskipped

      - alert: TieredCacheL1Emptied
        expr: max by (job, cache_manager) (increase(tiered_cache_flushes_total[30m])) > 2.5
        labels:
          severity: ticket
        annotations:
          summary: "A node of {{ $labels.cache_manager }} keeps missing changes, and empties its L1 each time."
          runbook: docs/monitoring.md#tieredcachel1emptied

      - alert: TieredCacheResultsUncached
        expr: sum by (job, cache_manager, cache) (increase(tiered_cache_results_uncached_total[5m])) > 0
        labels:
          severity: ticket
        annotations:
          summary: "Cache {{ $labels.cache }} of {{ $labels.cache_manager }} loads values that it cannot store."
          runbook: docs/monitoring.md#tieredcacheresultsuncached

      - alert: TieredCacheBloomFilterNotReady
        expr: sum by (job, cache_manager) (tiered_cache_degraded{part="bloom_filter"}) > 0
        for: 15m
        labels:
          severity: ticket
        annotations:
          summary: "A Bloom filter is not ready or cannot be rebuilt on {{ $value }} node(s) of {{ $labels.cache_manager }}."
          runbook: docs/monitoring.md#tieredcachebloomfilternotready

      - alert: TieredCacheRowChangesLate
        expr: sum by (job, cache_manager) (tiered_cache_degraded{part="row_changes"}) > 0
        for: 1m
        labels:
          severity: page
        annotations:
          summary: "The caches of {{ $labels.cache_manager }} are behind the database's changes, so they may serve old rows."
          runbook: docs/monitoring.md#tieredcacherowchangeslate

      - alert: TieredCacheRowChangesUnreadable
        expr: sum by (job, cache_manager) (increase(tiered_cache_rows_unreadable_total[5m])) > 0
        labels:
          severity: ticket
        annotations:
          summary: "{{ $labels.cache_manager }} cannot read some of Debezium's events."
          runbook: docs/monitoring.md#tieredcacherowchangesunreadable
