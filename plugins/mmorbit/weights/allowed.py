"""What a model file may ask for.

mmengine imports and calls whatever a `type` names, and some of mmdet's types evaluate or fetch
their arguments. So types and their arguments are both listed; read a type's source to add it.
"""

from pathlib import Path
from typing import Any

from mmorbit.errors import MMOrbitError

PYRAMID = 'in_channels out_channels num_outs start_level add_extra_convs norm_cfg act_cfg'
ARGUMENTS = {
    'SingleStageDetector': 'backbone neck bbox_head train_cfg test_cfg data_preprocessor',
    'DetDataPreprocessor': 'mean std bgr_to_rgb rgb_to_bgr pad_size_divisor pad_value pad_mask',
    'SSDResNet': 'out_indices norm_eval frozen_stages norm_cfg with_cp style base_channels',
    'SSDNeck': 'in_channels out_channels level_strides level_paddings l2_norm_scale '
    'last_kernel_size use_depthwise norm_cfg act_cfg',
    'BackgroundSSDHead': 'num_classes in_channels anchor_generator bbox_coder stacked_convs '
    'feat_channels use_depthwise norm_cfg act_cfg empty_image_negatives',
    'AspectRatioAnchorGenerator': 'input_size num_levels scale_range ratios scales',
    'DeltaXYWHBBoxCoder': 'target_means target_stds clip_border',
    'MaxIoUAssigner': 'pos_iou_thr neg_iou_thr min_pos_iou gt_max_assign_all ignore_iof_thr '
    'match_low_quality',
    'MaskRCNN': 'backbone neck rpn_head roi_head train_cfg test_cfg data_preprocessor',
    'ResNet': 'depth num_stages out_indices strides dilations norm_eval frozen_stages norm_cfg '
    'with_cp style base_channels',
    'FPN': PYRAMID,
    'DenseFPN': f'{PYRAMID} dense_levels dense_norm_cfg',
    'RPNHead': 'in_channels feat_channels num_convs anchor_generator bbox_coder loss_cls loss_bbox',
    'AnchorGenerator': 'scales ratios strides',
    'StandardRoIHead': 'bbox_roi_extractor bbox_head mask_roi_extractor mask_head',
    'SingleRoIExtractor': 'roi_layer out_channels featmap_strides finest_scale',
    'RoIAlign': 'output_size sampling_ratio',
    'Shared2FCBBoxHead': 'in_channels fc_out_channels roi_feat_size num_classes bbox_coder '
    'reg_class_agnostic reg_decoded_bbox loss_cls loss_bbox',
    'FCNMaskHead': 'num_convs in_channels conv_out_channels num_classes class_agnostic norm_cfg '
    'loss_mask',
    'SingleStageInstanceSegmentor': 'backbone neck mask_head train_cfg test_cfg data_preprocessor',
    'CloseUpSegmentor': 'backbone neck mask_head train_cfg test_cfg data_preprocessor',
    'VotingMaskHead': 'num_classes in_channels num_convs norm_cfg',
    'CentreHead': 'num_classes in_channels feat_channels stride',
    'PatchResNet': 'widths blocks in_channels',
    'TaperedFPN': 'in_channels',
    'RandomSampler': 'num pos_fraction neg_pos_ub add_gt_as_proposals',
    'CrossEntropyLoss': 'use_sigmoid use_mask loss_weight',
    'SmoothL1Loss': 'beta loss_weight',
    'L1Loss': 'loss_weight',
    'GIoULoss': 'loss_weight',
    'BN': 'requires_grad eps momentum',
    'SyncBN': 'requires_grad eps momentum',
    'GN': 'requires_grad eps num_groups',
    'ReLU': 'inplace',
    'nms': 'iou_threshold',
    'LoadImageFromFile': 'color_type to_float32',
    'Radiometry': 'optical float_units integer_units band clutter_grey logarithmic',
    'Resize': 'scale scale_factor keep_ratio interpolation',
    'Pad': 'size size_divisor pad_val',
}
# Keys of the sections that have no type: train_cfg and test_cfg.
SETTINGS = (
    'assigner smoothl1_beta allowed_border pos_weight neg_pos_ratio debug '
    'nms nms_pre min_bbox_size score_thr max_per_img '
    'rpn rpn_proposal rcnn sampler mask_size mask_thr_binary mask_thr '
    'img mask seg'  # those of `Pad`'s pad_val
)


def check_components(node: Any, file: Path) -> None:
    """Raise unless every type and argument under `node` is listed."""
    if isinstance(node, dict):
        kind = node.get('type')
        if 'type' in node and not (isinstance(kind, str) and kind in ARGUMENTS):
            raise MMOrbitError(
                f'{file} needs the component {kind!r}, which a model file may not use. '
                'Use the config with a .pth checkpoint.'
            )
        allowed = (ARGUMENTS[kind] if kind else SETTINGS).split()
        if unknown := sorted(node.keys() - {'type', *allowed}):
            raise MMOrbitError(
                f'{file} needs the setting {unknown[0]!r}, which a model file may not use. '
                'Use the config with a .pth checkpoint.'
            )
        node = list(node.values())
    if isinstance(node, list | tuple):
        for child in node:
            check_components(child, file)


def without_initializers(node: Any) -> Any:
    """A copy without what only serves to start training or to find files on one machine."""
    if isinstance(node, dict):
        dropped = ('init_cfg', 'pretrained', 'backend_args', '_scope_')
        return {key: without_initializers(node[key]) for key in node if key not in dropped}
    if isinstance(node, list | tuple):
        return [without_initializers(child) for child in node]
    return node
