"""Items in, wanted files out. Each assistant is one folder in code_assistants/ and one module here."""
