"""JSON and regular expressions."""

import json
import re

NAME_PATTERN = re.compile(r"(\w+)-(\d+)")
total = 0
for batch in range(30):
    records = [{"id": i, "name": f"item-{i * batch}", "tags": [str(i), "x"]} for i in range(2000)]
    for record in json.loads(json.dumps(records)):
        total += len(NAME_PATTERN.match(record["name"]).group(2))
print(total)
