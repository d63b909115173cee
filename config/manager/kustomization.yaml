resources:
- namespace.yaml
- manager.yaml
- budget.yaml
configurations:
- kustomizeconfig.yaml
