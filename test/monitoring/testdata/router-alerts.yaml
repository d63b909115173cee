# promtool's cases for the alerts of a routed cache named shop/cache, with 2 routers.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: a router is replaced by one that never gets a table
  interval: 1m
  input_series:
  - {series: 'memcached_router_table_epoch{namespace="shop",service="cache",pod="a"}', values: 7x20}
  - {series: 'memcached_router_table_epoch{namespace="shop",service="cache",pod="b"}', values: 7x9 stale}
  - {series: 'memcached_router_table_epoch{namespace="shop",service="cache",pod="c"}', values: _x10 0x10}
  alert_rule_test:
  - {eval_time: 9m, alertname: MemcachedRouterDown, exp_alerts: []}
  - eval_time: 17m
    alertname: MemcachedRouterDown
    exp_alerts:
    - exp_labels: {severity: critical, namespace: shop, service: cache}
      exp_annotations:
        summary: Only 1 of 2 routers serve.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcachedrouterdown

- name: one member fails a tenth of its requests, and one a thousandth
  interval: 1m
  input_series:
  - {series: 'memcached_router_requests_total{namespace="shop",service="cache",pod="a",member="0",kind="read"}', values: 0+1000x20}
  - {series: 'memcached_router_errors_total{namespace="shop",service="cache",pod="a",member="0"}', values: 0+100x20}
  - {series: 'memcached_router_requests_total{namespace="shop",service="cache",pod="a",member="1",kind="read"}', values: 0+1000x20}
  - {series: 'memcached_router_errors_total{namespace="shop",service="cache",pod="a",member="1"}', values: 0+1x20}
  alert_rule_test:
  - eval_time: 15m
    alertname: MemcachedRouterErrors
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, service: cache, member: "0"}
      exp_annotations:
        summary: Member 0 leaves 10% of its requests unanswered.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcachedroutererrors

- name: one router is nearly full
  interval: 1m
  input_series:
  - {series: 'memcached_router_connections{namespace="shop",service="cache",pod="a"}', values: 90x10}
  - {series: 'memcached_router_max_connections{namespace="shop",service="cache",pod="a"}', values: 100x10}
  - {series: 'memcached_router_connections{namespace="shop",service="cache",pod="b"}', values: 50x10}
  - {series: 'memcached_router_max_connections{namespace="shop",service="cache",pod="b"}', values: 100x10}
  alert_rule_test:
  - eval_time: 6m
    alertname: MemcachedRouterConnectionsNearLimit
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, service: cache, pod: a}
      exp_annotations:
        summary: a has 90% of its connections in use.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcachedrouterconnectionsnearlimit

- name: a router refuses a Secret
  interval: 1m
  input_series:
  - {series: 'memcached_router_secret_valid{namespace="shop",service="cache",pod="a",secret="auth"}', values: 0x10}
  alert_rule_test:
  - eval_time: 6m
    alertname: MemcachedSecretRefused
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, service: cache, secret: auth}
      exp_annotations:
        summary: The auth Secret cannot be used, so its last good version is.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcachedsecretrefused

- name: a warm move, and later a partial one
  interval: 1m
  input_series:
  - {series: 'memcached_router_moves_total{namespace="shop",service="cache",pod="a",result="warm"}', values: 0x4 1x40}
  - {series: 'memcached_router_moves_total{namespace="shop",service="cache",pod="a",result="partial"}', values: 0x9 1x35}
  alert_rule_test:
  - {eval_time: 8m, alertname: MemcachedItemsLost, exp_alerts: []}
  - {eval_time: 30m, alertname: MemcachedItemsLost, exp_alerts: []}
  - eval_time: 12m
    alertname: MemcachedItemsLost
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, service: cache, result: partial}
      exp_annotations:
        summary: A move or a handover in the last 15 minutes was partial.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcacheditemslost

- name: one member is refilled in time, and another is not
  interval: 1m
  input_series:
  - {series: 'memcached_router_wanted_copies{namespace="shop",service="cache",pod="a"}', values: 2x30}
  - {series: 'memcached_router_member_copies{namespace="shop",service="cache",pod="a",member="0"}', values: 1x9 2x20}
  - {series: 'memcached_router_member_copies{namespace="shop",service="cache",pod="a",member="1"}', values: 1x30}
  alert_rule_test:
  - {eval_time: 8m, alertname: MemcachedMemberShortOfCopies, exp_alerts: []}
  - eval_time: 20m
    alertname: MemcachedMemberShortOfCopies
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, service: cache, member: "1"}
      exp_annotations:
        summary: Member 1 has only 1 of its copies in sync.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcachedmembershortofcopies

- name: a busy member has a hot key, and so has an idle one
  interval: 1m
  input_series:
  - {series: 'memcached_router_requests_total{namespace="shop",service="cache",pod="a",member="0",kind="read"}', values: 0+180000x20}
  - {series: 'memcached_router_requests_total{namespace="shop",service="cache",pod="b",member="0",kind="read"}', values: 0+60000x20}
  - {series: 'memcached_router_requests_total{namespace="shop",service="cache",pod="a",member="1",kind="read"}', values: 0+6000x20}
  - {series: 'memcached_router_hottest_key_share{namespace="shop",service="cache",pod="a",member="0"}', values: 0.5x20}
  - {series: 'memcached_router_hottest_key_share{namespace="shop",service="cache",pod="b",member="0"}', values: 0.1x20}
  - {series: 'memcached_router_hottest_key_share{namespace="shop",service="cache",pod="a",member="1"}', values: 0.9x20}
  alert_rule_test:
  - eval_time: 18m
    alertname: MemcachedHotKey
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, service: cache, member: "0"}
      exp_annotations:
        summary: One key has 40% of the requests of member 0.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcachedhotkey
