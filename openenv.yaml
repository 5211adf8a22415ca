spec_version: 1
name: claimcourt
version: 0.3.0
description: Investigate an insurance claim, decide it, and say how sure you are.
type: space
runtime: fastapi
app: server.app:app
port: 8000
validation:
  reward:
    # Of one step, under any scheme. `training` reaches the top, and many false flags the bottom.
    range: [-5.0, 2.5]
    oracle_tolerance: 0.0
    floor_margin: 0.1
  resources:
    cpu: 1.0
    memory_mb: 1024
    disk_mb: 1024
    episode_timeout_s: 1800.0
  capabilities:
    verifier:
      kind: reward_channel
  types:
    tags: [insurance, calibration, tool-use, multi-turn]
