"""Starting the dashboard, from a checkout or from an installed wheel."""

import ipaddress
import os
import subprocess
import sys
from pathlib import Path

import ifaddr

_PACKAGE = Path(__file__).resolve().parent
DASHBOARD = _PACKAGE / "_dashboard" if (_PACKAGE / "_dashboard").is_dir() else _PACKAGE.parent
ASSETS = DASHBOARD / "assets"
_VIRTUAL_ADAPTERS = ("docker", "br-", "vir", "vm", "vet", "tun", "utun")


def launch(host: str, port: int | None, browser: bool) -> int:
    shown = (room_address() or "localhost") if host in ("0.0.0.0", "::") else host
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(DASHBOARD / "app.py"), "--server.address", host]
    command += ["--browser.serverAddress", shown, "--server.headless", str(not browser).lower()]
    command += ["--server.port", str(port)] if port else []
    # Linear algebra here is small, and its idle threads would spin on the cores that jobs need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if os.name == "posix":
        os.execv(sys.executable, command)
    return subprocess.call(command)


def is_local(host: str) -> bool:
    return host in ("localhost", "::1") or host.startswith("127.")


def room_address() -> str | None:
    """This machine's address on the local network, read from its interfaces without sending anything."""
    adapters = sorted(
        ifaddr.get_adapters(), key=lambda adapter: adapter.nice_name.lower().startswith(_VIRTUAL_ADAPTERS)
    )
    found = [ipaddress.ip_address(ip.ip) for adapter in adapters for ip in adapter.ips if isinstance(ip.ip, str)]
    return next((str(address) for address in found if not address.is_loopback and not address.is_link_local), None)
