"""Items in, wanted files out. Each assistant is one folder in code_assistants/ and one module here."""

from agent_assistant.assistants.own import own_skills

__all__ = ["own_skills"]
