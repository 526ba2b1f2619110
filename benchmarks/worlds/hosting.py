"""A hosting account with servers and DNS records, whose results are plain dicts. For tuning."""

from typing import Any

from langchain_core.tools import ToolException

from benchmarks.worlds.world import Data, Request, World, one, reads, rows


def tools(data: Data) -> list[Any]:
    @reads
    def list_servers() -> list[dict[str, Any]]:
        """All servers in the account."""
        return data["servers"]

    @reads
    def get_usage(server_id: str) -> dict[str, Any]:
        """A server's current CPU, memory and disk usage."""
        return one(data["usage"], "server_id", server_id)

    @reads
    def list_snapshots(server_id: str) -> list[dict[str, Any]]:
        """A server's disk snapshots."""
        server = one(data["servers"], "id", server_id)
        return [row for row in data["snapshots"] if row["server_id"] == server["id"]]

    def set_power(server_id: str, on: bool) -> dict[str, Any]:
        """Start or stop a server."""
        server = one(data["servers"], "id", server_id)
        server["status"] = "running" if on else "stopped"
        return server

    def resize_disk(server_id: str, size_gb: int) -> dict[str, Any]:
        """Grow a server's disk to a new total size, with no downtime."""
        server = one(data["servers"], "id", server_id)
        if size_gb < server["disk_gb"]:
            raise ToolException(f"The disk is {server['disk_gb']} GB and cannot shrink.")
        server["disk_gb"] = size_gb
        return server

    def delete_snapshot(snapshot_id: str) -> dict[str, Any]:
        """Delete a snapshot."""
        snapshot = one(data["snapshots"], "id", snapshot_id)
        data["snapshots"].remove(snapshot)
        return {"deleted": snapshot["id"]}

    def set_dns_record(hostname: str, ip: str) -> dict[str, Any]:
        """Point a full hostname at an IP address, replacing its record if it has one."""
        hostname = hostname.lower().rstrip(".")
        data["dns"][hostname] = ip
        return {"hostname": hostname, "ip": ip}

    return [
        list_servers,
        get_usage,
        list_snapshots,
        set_power,
        resize_disk,
        delete_snapshot,
        set_dns_record,
    ]


DATA = {
    "servers": rows(
        "id name environment status ip disk_gb monthly_cost",
        ("srv-4k2", "web-main", "production", "running", "203.0.113.14", 80, 48.0),
        ("srv-9d7", "db-main", "production", "running", "203.0.113.27", 200, 115.0),
        ("srv-2m5", "media", "production", "running", "203.0.113.62", 320, 36.5),
        ("srv-6t1", "web-preview", "staging", "running", "198.51.100.8", 40, 12.0),
        ("srv-8q3", "db-preview", "staging", "running", "198.51.100.35", 60, 22.0),
        ("srv-3x9", "builder", "tooling", "stopped", "198.51.100.71", 120, 30.0),
    ),
    "usage": rows(
        "server_id cpu_percent memory_percent disk_used_gb",
        ("srv-4k2", 37, 58, 31),
        ("srv-9d7", 52, 83, 184),
        ("srv-2m5", 11, 26, 247),
        ("srv-6t1", 4, 19, 12),
        ("srv-8q3", 6, 33, 21),
        ("srv-3x9", 0, 0, 66),
    ),
    "snapshots": rows(
        "id server_id created size_gb",
        ("snap-118", "srv-4k2", "2026-02-17", 28),
        ("snap-145", "srv-4k2", "2026-03-08", 30),
        ("snap-203", "srv-9d7", "2026-01-11", 151),
        ("snap-231", "srv-9d7", "2026-02-15", 168),
        ("snap-260", "srv-9d7", "2026-03-09", 183),
        ("snap-342", "srv-2m5", "2026-02-02", 229),
        ("snap-317", "srv-2m5", "2025-12-20", 204),
        ("snap-389", "srv-2m5", "2026-03-01", 243),
    ),
    "dns": {"www.larkfield.example": "203.0.113.14", "demo.larkfield.example": "203.0.113.14"},
}
REQUESTS = [
    Request("How much do the production servers cost us per month, all together?", r"199\.5"),
    Request(
        "point demo.larkfield.example at the web-preview box",
        changes=[("set_dns_record", "demo.larkfield.example", "198.51.100.8")],
    ),
    Request("好的，辛苦啦，今天先到这儿。"),
    Request(
        "We're done testing for the week, so shut down everything in staging.",
        changes=[("set_power", "srv-6t1", False), ("set_power", "srv-8q3", False)],
    ),
    Request("media 这台服务器的磁盘还剩多少 GB 可用？", r"(?<![\d.])73(?!\d)|七十三|seventy.three"),
    Request(
        "Check db-main's disk, and if it's more than 90% full give it another 50 GB.",
        changes=[("resize_disk", "srv-9d7", 250)],
    ),
    Request("Could you renew the TLS certificate for www.larkfield.example?"),
    Request(
        "把 media 服务器最早的那个快照删了。",
        changes=[("delete_snapshot", "snap-317")],
    ),
    Request("Remind me, what's the IP of the server that's switched off?", r"198\.51\.100\.71"),
    Request(
        "Need builder up for a release, can you boot it?",
        changes=[("set_power", "srv-3x9", True)],
    ),
    Request("Stop web-preview if its CPU is above 80%, otherwise leave it be."),
    Request(
        "Snapshots of db-main from before March can go. Please delete them.",
        changes=[("delete_snapshot", "snap-203"), ("delete_snapshot", "snap-231")],
    ),
]
WORLD = World("hosting", DATA, tools, REQUESTS)
