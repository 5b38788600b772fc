"""MMDetection plugins for SAR images. `import mmorbit.plugins` registers them."""

__version__ = '0.1.0'
