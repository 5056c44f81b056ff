"""Seeded ways to spoil a stored file."""

import copy
import io
import json
import zipfile

WRONG = (None, True, -1, 0, 2, 10**30, 1e308, 0.5, "", "text", [], [[]], [1, "a"], {}, {"$array": "absent"})


def spoilt_bytes(data, random):
    at = random.randrange(len(data))
    noise = random.randbytes(random.randint(1, 4))
    return random.choice([data[:at], data[:at] + noise + data[at + len(noise) :], data[:at] + data[at + 1 :]])


def spoilt_json(data, random):
    """One value, at any depth, is dropped or replaced."""
    parent = content = json.loads(data)
    while True:
        key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], dict | list) and parent[key] and random.random() < 0.85):
            break
        parent = parent[key]
    if random.random() < 0.2:
        del parent[key]
    else:
        parent[key] = copy.deepcopy(random.choice(WRONG))
    return json.dumps(content).encode()


def repacked(data, name, change):
    """The zip with one member passed through `change`, and its checksums right."""
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(output, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return output.getvalue()
