"""Prints, as JSON, where this interpreter lies and what it has installed in editable form."""

from __future__ import annotations

import json
import os
import site
import sys
import sysconfig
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
described = {
    "executable": sys.executable,
    "version": sysconfig.get_python_version(),
    "library": os.path.basename(sysconfig.get_path("stdlib")),
    "user_base": site.getuserbase(),
    "venv": sys.prefix if sys.prefix != sys.base_prefix else None,
    "editable_installs": found,
}
print(json.dumps(described))
