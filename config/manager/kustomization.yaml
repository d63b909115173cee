resources:
- namespace.yaml
- manager.yaml
configurations:
- kustomizeconfig.yaml
