# promtool's cases for the alerts of a cache named shop/cache, of size 2.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: a member is down, and then none is scraped at all
  interval: 1m
  input_series:
  - {series: 'memcached_up{namespace="shop",service="cache",pod="a"}', values: 1x29 stale}
  - {series: 'memcached_up{namespace="shop",service="cache",pod="b"}', values: 1x9 0 1x4 0x14 stale}
  - {series: 'memcached_up{namespace="shop",service="other",pod="c"}', values: 1x40}
  promql_expr_test:
  - {eval_time: 14m, expr: 'ALERTS{alertstate="firing"}', exp_samples: []}
  - eval_time: 22m
    expr: ALERTS
    exp_samples: &down
    - {value: 1, labels: 'ALERTS{alertname="MemcachedMemberDown",alertstate="firing",severity="critical",namespace="shop",service="cache"}'}
  - {eval_time: 39m, expr: ALERTS, exp_samples: *down}

- name: one pod evicts fresh items, one old ones, and one has stopped evicting
  interval: 1m
  input_series:
  - {series: 'memcached_slab_items_evicted_time_seconds{namespace="shop",service="cache",pod="fresh",slab="1"}', values: 20x30}
  - {series: 'memcached_slab_items_evicted_total{namespace="shop",service="cache",pod="fresh",slab="1"}', values: 0+10x30}
  - {series: 'memcached_slab_items_evicted_time_seconds{namespace="shop",service="cache",pod="old",slab="1"}', values: 9000x30}
  - {series: 'memcached_slab_items_evicted_total{namespace="shop",service="cache",pod="old",slab="1"}', values: 0+10x30}
  - {series: 'memcached_slab_items_evicted_time_seconds{namespace="shop",service="cache",pod="quiet",slab="1"}', values: 20x30}
  - {series: 'memcached_slab_items_evicted_total{namespace="shop",service="cache",pod="quiet",slab="1"}', values: 50x30}
  alert_rule_test:
  - eval_time: 20m
    alertname: MemcachedEvictingFreshItems
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, service: cache, pod: fresh}
      exp_annotations:
        summary: fresh evicts items that were used 20 s before.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcachedevictingfreshitems

- name: one pod is near its connection limit
  interval: 1m
  input_series:
  - {series: 'memcached_current_connections{namespace="shop",service="cache",pod="busy"}', values: 900x10}
  - {series: 'memcached_max_connections{namespace="shop",service="cache",pod="busy"}', values: 1000x10}
  - {series: 'memcached_current_connections{namespace="shop",service="cache",pod="calm"}', values: 700x10}
  - {series: 'memcached_max_connections{namespace="shop",service="cache",pod="calm"}', values: 1000x10}
  alert_rule_test:
  - eval_time: 6m
    alertname: MemcachedConnectionsNearLimit
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, service: cache, pod: busy}
      exp_annotations:
        summary: busy has 90% of its connections in use.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcachedconnectionsnearlimit

- name: a certificate of 10 hours is let alone until a fifth of it is left
  interval: 1m
  input_series:
  - {series: 'memcached_agent_certificate_not_before_timestamp_seconds{namespace="shop",service="cache",pod="a"}', values: 0x600}
  - {series: 'memcached_agent_certificate_not_after_timestamp_seconds{namespace="shop",service="cache",pod="a"}', values: 36000x600}
  alert_rule_test:
  - {eval_time: 7h, alertname: MemcachedCertificateExpiring, exp_alerts: []}
  - eval_time: 9h
    alertname: MemcachedCertificateExpiring
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, service: cache}
      exp_annotations:
        summary: The served certificate expires in 1h 0m 0s.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcachedcertificateexpiring

- name: one Secret is refused
  interval: 1m
  input_series:
  - {series: 'memcached_agent_secret_valid{namespace="shop",service="cache",pod="a",secret="tls"}', values: 0x10}
  - {series: 'memcached_agent_secret_valid{namespace="shop",service="cache",pod="a",secret="auth"}', values: 1x10}
  alert_rule_test:
  - eval_time: 6m
    alertname: MemcachedSecretRefused
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, service: cache, secret: tls}
      exp_annotations:
        summary: The tls Secret cannot be used, so its last good version is.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcachedsecretrefused

- name: one pod takes over warm, and one empty
  interval: 1m
  input_series:
  - {series: 'memcached_agent_handover_info{namespace="shop",service="cache",pod="a",result="warm"}', values: _x4 1x40}
  - {series: 'memcached_agent_handover_info{namespace="shop",service="cache",pod="b",result="empty"}', values: _x10 1x35}
  alert_rule_test:
  - {eval_time: 8m, alertname: MemcachedItemsLost, exp_alerts: []}
  - {eval_time: 30m, alertname: MemcachedItemsLost, exp_alerts: []}
  - eval_time: 12m
    alertname: MemcachedItemsLost
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, service: cache, result: empty}
      exp_annotations:
        summary: A move or a handover in the last 15 minutes was empty.
        runbook_url: https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#memcacheditemslost
