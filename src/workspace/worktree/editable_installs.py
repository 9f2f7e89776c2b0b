"""Prints, as JSON, what this interpreter has installed in editable form."""

from __future__ import annotations

import json
import sys
from importlib.metadata import distributions
from urllib.parse import unquote, urlparse

found = []
for distribution in distributions():
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable"):
        # The loaders of meson-python and scikit-build-core, which build in the source directory.
        loaders = ("_editable_loader.py", "_editable.py")
        found.append(
            {
                "name": distribution.metadata["Name"],
                "source": unquote(urlparse(origin["url"]).path),
                "is_compiled": any(
                    file.name.endswith(loaders) for file in distribution.files or []
                ),
                "in_venv": sys.prefix != sys.base_prefix,
            }
        )
print(json.dumps(found))
