cucov_library(cucov_instrument cucov_common)
cucov_embed(cucov_instrument ../device/probes.inc ../device/flush.ptx ../device/attach.inc)
