"""Stands in for a model. An author applies JOB/ATTEMPT/, and a critic prints JOB/ATTEMPT.ROLE.json."""

import os
import shutil
import sys
import time
from pathlib import Path

role, attempt = os.environ["TENET_ROLE"], os.environ["TENET_ATTEMPT"]
job = Path(__file__).parent / os.environ["TENET_JOB"]
sys.stdin.read()
time.sleep(1 if role == "author" else 0.3)

if role != "author":
    verdict = job / f"{attempt}.{role}.json"
    print(verdict.read_text() if verdict.exists() else '{"passed": true, "findings": []}')
elif (job / attempt).is_dir():
    shutil.copytree(job / attempt, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)

if role == "author" and job.name == "storefront":
    # The first page has a button that submits nothing, for the browser to catch.
    dead, alive = '<button type="button">Add', "<button>Add"
    first = attempt == "1" and not os.environ.get("SHOP_NO_BROWSER")
    page = Path("shop/web.py")
    page.write_text(page.read_text().replace(*((alive, dead) if first else (dead, alive))))
