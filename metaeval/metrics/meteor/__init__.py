"""METEOR. The `coco_` modules are Meteor 1.5 as pycocoevalcap runs it, from its data files."""
