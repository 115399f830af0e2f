"""Starting the dashboard, from a checkout or from an installed wheel."""

import os
import subprocess
import sys
from pathlib import Path


def dashboard_folder() -> Path:
    package = Path(__file__).resolve().parent
    return package / "_dashboard" if (package / "_dashboard").is_dir() else package.parent


def launch(host: str, port: int | None, browser: bool, share_address: str | None) -> int:
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(dashboard_folder() / "app.py")]
    # Without a browser address, Streamlit asks a web service for this machine's public one.
    shown = share_address or ("localhost" if host in ("0.0.0.0", "::") else host)
    command += ["--server.address", host, "--browser.serverAddress", shown, "--server.headless", str(not browser).lower()]
    command += ["--server.port", str(port)] if port else []
    if os.name == "posix":
        os.execv(sys.executable, command)
    return subprocess.call(command)


def room_address() -> str | None:
    """This machine's address on the local network, read from its interfaces without sending anything."""
    import ipaddress

    import ifaddr

    adapters = sorted(ifaddr.get_adapters(), key=lambda a: a.nice_name.lower().startswith(("docker", "br-", "vir", "vm", "vet", "tun", "utun")))
    found = [ipaddress.ip_address(ip.ip) for adapter in adapters for ip in adapter.ips if isinstance(ip.ip, str)]
    return next((str(address) for address in found if not address.is_loopback and not address.is_link_local), None)
