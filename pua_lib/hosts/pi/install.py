"""Pi has no hooks, so `extension.ts` calls ours. A project's extension needs Pi's trust."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from pua_lib.detect.digest import digest
from pua_lib.hosts.install import EDITED, Hook, Installer, setting
from pua_lib.hosts.pi import Pi

CHECKSUM = "// pua leaves this file alone once you edit it. Checksum: "
FIRST = "it is from pua-lib 0.1; delete it and run `pua install pi` to upgrade"
PACKAGES = {"pi-pua-x": "pi-pua-x", "tanweai/pua": "the PUA extension"}


class PiInstaller(Installer):
    def own_files(self, hook: Hook) -> dict[str, str]:
        template = Path(__file__).with_name("extension.ts").read_text(encoding="utf-8")
        text = template.replace("SETTINGS", json.dumps(hook._asdict(), indent=2))
        return {Pi().layout.hooks: f"{text}{CHECKSUM}{_checksum(text)}\n"}

    def why_kept(self, found: str, text: str) -> str | None:
        body, _, stated = found.partition(CHECKSUM)
        return None if _checksum(body) == stated.strip() else EDITED if stated else FIRST

    def obstacle(self, user: Path, project: Path, project_only: bool) -> str | None:
        folder = project.parent.resolve()
        saved = (
            setting(user / "trust.json", bool, str(each)) for each in (folder, *folder.parents)
        )
        usual = setting(user / "settings.json", str, "defaultProjectTrust") == "always"
        if not project_only or next((each for each in saved if each is not None), usual):
            return None
        return (
            "Pi skips a project's extension until the project is trusted: start pi and run /trust"
        )

    def upstream(self, user: Path, project: Path) -> Iterator[tuple[str, str]]:
        for folder in dict.fromkeys((user, project)):
            file = folder / "settings.json"
            for package in setting(file, list, "packages") or ():
                details = package if isinstance(package, dict) else {"source": package}
                source, local = str(details.get("source")), " -l" * (folder != user)
                for word, name in PACKAGES.items():
                    if word in source and details.get("extensions") != []:
                        yield name, f"run `pi remove{local} {source}`"
            for path in map(str, setting(file, list, "extensions") or ()):
                if "pi-pua-x" in path and not path.startswith(("!", "-")):
                    yield "pi-pua-x", f"take {path} out of {file}"
            if (folder / "extensions/pua/index.ts").exists():
                yield "pi-pua-x or the PUA extension", f"move {folder / 'extensions/pua'} elsewhere"


def _checksum(text: str) -> str:
    """Less the settings, which differ from one machine to the next."""
    return digest(re.sub(r"(?s) = \{\n.*?\n\};", "", text, count=1))
