"""A `cmd:` seat that plans one task, sets the limit, and approves."""

import json
import os
from pathlib import Path

expects = os.environ["AGENT_ASSISTANT_EXPECTS"]
if expects == "TASK_ASSIGNMENT":
    reply = {"tasks": [{"id": "T1", "title": "Add the limit", "acceptance": ["it limits"]}]}
elif expects == "REVIEW":
    reply = {"summary": "Fine.", "examined": ["app.py", "new.py"], "findings": []}
elif Path("ask-first").exists():
    Path("ask-first").unlink()
    reply = {"status": "blocked", "summary": "Which limit?"}
else:
    Path("app.py").write_bytes(b"LIMIT = 10\n")
    Path("new.py").write_bytes(b"import app\n")
    reply = {"status": "done", "summary": "Added it."}
print(json.dumps(reply))
