# These are the bundle's examples. autoscaled.yaml is left out, since it needs a metrics adapter.
resources:
- cache_v1alpha1_memcached.yaml
- stable_addresses.yaml
- tls.yaml
- auth.yaml
- monitored.yaml
- extstore.yaml
- handover.yaml
- routed.yaml
# +kubebuilder:scaffold:manifestskustomizesamples
