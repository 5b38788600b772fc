"""Plain mmdet: a training step of each config, with its losses and moved weights kept as JSON."""

import json
import sys

from mmengine.config import Config
from mmengine.runner import Runner

for path in sys.argv[1:]:
    runner = Runner.from_cfg(Config.fromfile(path))
    runner.train()
    losses = {
        key: log.current() for key, log in runner.message_hub.log_scalars.items() if 'loss' in key
    }
    moved = {
        name
        for name, weight in runner.model.named_parameters()
        if weight in runner.optim_wrapper.optimizer.state
    }
    with open(f'{path}.json', 'w') as file:
        json.dump(dict(losses=losses, moved=sorted(moved)), file, default=float)
