{{snippets}}
