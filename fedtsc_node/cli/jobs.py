"""`fedtsc jobs`: the jobs in a node's audit log, and decisions on those that are running."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from fedtsc_client.errors import DataError, JobError, SetupError
from fedtsc_node.cli.common import folder_argument, open_folder, say
lazy from fedtsc_client.methods.catalogue import COMPANIONS
lazy from fedtsc_client.methods.release import Release
lazy from fedtsc_client.wire import fedtsc_pb2 as pb
lazy from fedtsc_client.wire.connection import connect
lazy from fedtsc_node.policy.terms import MODEL_WARNING

_job_argument = click.argument("job")


def _jobs(folder: Path) -> dict[str, dict[str, Any]]:
    """Each job's request, openings and state, oldest first."""
    jobs: dict[str, dict[str, Any]] = {}
    running = {}
    with suppress(SetupError, JobError):
        running = connect(folder).running()
    for entry in open_folder(folder).audit.entries():
        # A replayed request must not hide the job that it repeats.
        if entry["event"] == "request" and entry["job"] not in jobs:
            jobs[entry["job"]] = entry | {
                "openings": {},
                "state": running.get(entry["job"], "interrupted"),
            }
        elif (job := jobs.get(entry["job"])) and entry["event"] == "opening":
            job["openings"][entry["name"]] = entry["audience"]
        elif job and entry["event"] in ("notice", "forecast"):
            job.setdefault("notices", []).append(entry[entry["event"]])
        elif job and entry["event"] == "agreement":
            job |= {
                "release": entry["release"],
                "labels": entry["labels"],
                "partner_labels": entry["partner_labels"],
            }
        elif job and entry["event"] == "outcome" and "reason" not in job:
            job |= {"state": entry["outcome"], "reason": entry["reason"], "bytes_sent": entry["bytes_sent"]}
    return jobs


def _find(folder: Path, beginning: str) -> dict[str, Any]:
    matches = [job for job_id, job in _jobs(folder).items() if job_id.startswith(beginning)]
    if len(matches) != 1:
        raise DataError(
            f"{len(matches)} jobs have an id that begins with {beginning!r}; see: fedtsc jobs list"
        )
    return matches[0]


def _caution(job: dict[str, Any]) -> str:
    if job["dry_run"]:
        return "It is a check, and trains nothing."
    if COMPANIONS.keys() & job["method"]:
        return "It opens averages or sums, which may show series."
    if job.get("release") == Release.LABELS:
        count = f"{job['labels']:,}" if "labels" in job else "a capped number of"
        return (
            f"It opens no series and no model. The initiator gets {count} labels, for series that it chooses."
        )
    return f"It opens no series, but may give the initiator the model. {MODEL_WARNING}"


def _decide(folder: Path, beginning: str, action: str) -> None:
    job, connection = _find(folder, beginning), connect(folder)
    if job["job"] not in connection.running():
        raise DataError(f"that job is not running: it is {job['state']}")
    connection.decide(job["job"], getattr(pb.Decision, action))


@click.group()
def jobs() -> None:
    """List, show, approve and cancel jobs. JOB is an id, or its beginning."""


@jobs.command("list")
@folder_argument
@click.option("--json", "as_json", is_flag=True, help="Print everything that the audit log has on each job.")
def list_jobs(folder: Path, as_json: bool) -> None:
    """Show every job, oldest first."""
    found = [job for job in _jobs(folder).values() if job["dataset"] or not job["dry_run"]]
    if as_json:
        return click.echo(json.dumps(found))
    for job in found:
        say(
            f"{job['job'][:12]}\t{job['time'][:19]}Z\t{job['initiator']}\t{ascii(job['dataset'])[1:-1]}\t{job['state']}"
            + " (a check)" * job["dry_run"]
        )


@jobs.command()
@folder_argument
@_job_argument
def show(folder: Path, job: str) -> None:
    """Show who asked for what, what it reveals to whom, and how it ended."""
    found = _find(folder, job)
    say(
        f"Job {found['job']}: {found['state']}"
        + (f" ({' '.join(found['reason'].split())})" if found.get("reason") else "")
    )
    say(
        f"{found['initiator']} asked at {found['time']} to train on {found['dataset']!r} "
        f"with {', '.join(found['parties'])}."
    )
    for notice in found.get("notices", ()):
        say(f"Note: {notice}.")
    say(f"Method: {json.dumps(found['method'])}")
    say(f"{_caution(found)} Who learns what:")
    for line in found["would_reveal"]:
        say(f"  {line}")
    for partner, count in found.get("partner_labels", {}).items():
        say(f"{partner} gets {count:,} labels too, for a model of its own.")
    say(f"Opened so far: {', '.join(found['openings']) or 'nothing'}")
    for peer, sent in found.get("bytes_sent", {}).items():
        say(f"Sent to {peer}: {sent:,} bytes")
    if (model := connect(folder).model_path(found["job"])).exists():
        say(f"Model: {model}")


@jobs.command()
@folder_argument
@_job_argument
def cancel(folder: Path, job: str) -> None:
    """Stop a job on every party."""
    _decide(folder, job, "CANCEL")


@jobs.command()
@folder_argument
@_job_argument
def approve(folder: Path, job: str) -> None:
    """Let a waiting job start."""
    _decide(folder, job, "APPROVE")


@jobs.command()
@folder_argument
@_job_argument
def deny(folder: Path, job: str) -> None:
    """Refuse a waiting job."""
    _decide(folder, job, "DENY")
