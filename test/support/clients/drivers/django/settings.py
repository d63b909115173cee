SECRET_KEY = "only for tests"

{{snippets}}
