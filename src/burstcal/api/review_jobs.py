"""The commands that the page is given to run."""

from burstcal.api.demo_review import demo_project
from burstcal.api.estimate import estimate_of, write_estimate
from burstcal.api.export import export
from burstcal.api.sample import sample
from burstcal.page.commands import Commands

COMMANDS = Commands(estimate_of, write_estimate, export, sample, demo_project)
