"""Lets the API reference call `analysis/` and `processes/` by the names that they install as."""

from typing import Any

import griffe


class InstalledNames(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, loader: griffe.GriffeLoader, **_: Any) -> None:
        if pkg.name == "lava_rsnn":
            for folder in "analysis", "processes":
                for name, member in loader.load(folder).members.items():
                    if member.is_alias:
                        pkg[folder].set_member(name, griffe.Alias(name, member.target_path))
