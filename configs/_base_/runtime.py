custom_imports = dict(imports=['mmorbit.plugins'])
default_scope = 'mmdet'
randomness = dict(seed=0)

default_hooks = dict(
    logger=dict(type='LoggerHook', interval=10),
    param_scheduler=dict(type='PacedSchedulerHook'),
    checkpoint=dict(type='RunCheckpointHook', monitor='score/AP', rule='greater'),
    visualization=dict(type='DetVisualizationHook'),
    # Among the defaults, so that a config's own custom_hooks list does not displace them.
    tuned_path=dict(type='TunedPathHook'),
    sync_buffers=dict(type='SyncBuffersHook'),  # so that all processes validate the saved model
)
# None leaves the start of workers to the platform; mmengine would force them to fork.
env_cfg = dict(mp_cfg=dict(mp_start_method=None, opencv_num_threads=0))

val_cfg = dict(type='ValLoop')
test_cfg = dict(type='TestLoop')
val_evaluator = dict(type='ClasswiseCocoMetric', choose_threshold=True)
test_evaluator = dict(type='ClasswiseCocoMetric')

visualizer = dict(
    type='DetLocalVisualizer', vis_backends=[dict(type='LocalVisBackend')], name='visualizer'
)
# By default the log would give val_loss as the mean of the last ten validations.
log_processor = dict(
    type='LogProcessor', window_size=10, by_epoch=True, mean_pattern=r'(?<!val_)loss|time|grad_norm'
)
load_from = None
resume = False
