# The agent is in the operator's image, so an overlay's "images" must reach RELATED_IMAGE_AGENT too.
images:
- kind: Deployment
  path: spec/template/spec/containers/env/value
