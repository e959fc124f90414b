# Builds objects, prints and parses them, and groups them.
[range(100000) | {id: ., name: "item-\(.)", tags: [. % 7, . % 11]} | tojson | fromjson]
| group_by(.tags) | map(length) | max
