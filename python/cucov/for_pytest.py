"""Has pytest load the plugin. An entry point would need an installed package, and load it everywhere."""

from _pytest import config


def install() -> None:
    config.default_plugins += (f"{__package__}.pytest_plugin",)  # type: ignore[assignment]
