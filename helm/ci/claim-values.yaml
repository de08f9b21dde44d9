# The least that installs: a claim that something else copies checkpoints to.
checkpoints:
  existingClaim: fsimage-copies
