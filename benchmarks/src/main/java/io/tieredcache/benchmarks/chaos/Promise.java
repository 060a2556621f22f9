package io.tieredcache.benchmarks.chaos;

/** The promises, and the rules beside them, each with what it is checked on. */
enum Promise {
  P1("your own changes", "reads after a change on their node"),
  P2("no resurrection", "Redis reads after a change, and loads that raced one"),
  P3("bounded staleness", "reads 2 s after another node's change"),
  P4("strict reads", "reads after another node's change and a sync"),
  P5("replaced values stay gone", "reads of changes Redis lacked or lost, and cut-off changes"),
  P6("one load per key", "loads that nothing allowed to overlap"),
  P7("nobody waits for a refresh", "reads that found their entry expired"),
  P8("reads outlive outages", "reads during an outage"),
  COMMIT("no old value after it", "strict or late reads after a transaction's commit"),
  PRIVATE("until it has committed", "reads of what a transaction loaded or put"),
  ATOMIC("no lost update", "atomic calls that replaced a value"),
  ERRORS("none without a fault", "changes and syncs that no fault was near"),
  AUDIT("no alarm from the auditor", "entries that it compared with Redis");

  final String title;
  final String checkedOn;

  Promise(String title, String checkedOn) {
    this.title = title;
    this.checkedOn = checkedOn;
  }
}
