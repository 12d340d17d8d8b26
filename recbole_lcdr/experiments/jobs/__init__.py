"""Many runs, on this machine or on Ray. Each is kept on disk as it finishes, so that a killed study resumes."""

from recbole_lcdr.experiments.jobs.job import CRASH, Failure, Job, seeded_jobs
from recbole_lcdr.experiments.jobs.running import Finished, run_jobs

__all__ = ["CRASH", "Failure", "Finished", "Job", "run_jobs", "seeded_jobs"]
