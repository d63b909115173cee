resources:
- namespace.yaml
- manager.yaml
