# promtool's cases for what only the rules file does: it tells caches apart, and counts their pods.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: one cache is whole, one has lost a member, and one every member and its router
  interval: 1m
  input_series:
  - {series: 'up{job="memcached",namespace="shop",service="whole",pod="a",container="memcached"}', values: 1x10}
  - {series: 'up{job="memcached",namespace="shop",service="whole",pod="b",container="router"}', values: 1x10}
  - {series: 'memcached_up{job="memcached",namespace="shop",service="whole",pod="a"}', values: 1x10}
  - {series: 'memcached_router_table_epoch{job="memcached",namespace="shop",service="whole",pod="b"}', values: 7x10}
  - {series: 'up{job="memcached",namespace="shop",service="cache",pod="c",container="memcached"}', values: 1x10}
  - {series: 'up{job="memcached",namespace="shop",service="cache",pod="d",container="memcached"}', values: 0x10}
  - {series: 'memcached_up{job="memcached",namespace="shop",service="cache",pod="c"}', values: 1x10}
  - {series: 'up{job="memcached",namespace="blog",service="cache",pod="e",container="memcached"}', values: 0x10}
  - {series: 'up{job="memcached",namespace="blog",service="cache",pod="f",container="router"}', values: 0x10}
  - {series: 'up{job="other",namespace="shop",service="foreign",pod="g",container="memcached"}', values: 0x10}
  promql_expr_test:
  - eval_time: 7m
    expr: ALERTS
    exp_samples:
    - {value: 1, labels: 'ALERTS{alertname="MemcachedMemberDown",alertstate="firing",severity="critical",namespace="shop",service="cache"}'}
    - {value: 1, labels: 'ALERTS{alertname="MemcachedMemberDown",alertstate="firing",severity="critical",namespace="blog",service="cache"}'}
    - {value: 1, labels: 'ALERTS{alertname="MemcachedRouterDown",alertstate="firing",severity="critical",namespace="blog",service="cache"}'}
