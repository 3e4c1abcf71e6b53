# Compiled II: 4

PE(0,0):
{
  DATA_MOV, [NORTH, RED] -> [$8] (t=4, inv_iters=1)
} (idx_per_ii=0)
{
  PHI_START, [$8], [$0] -> [$0], [EAST, RED] (t=6, inv_iters=1)
} (idx_per_ii=2)
{
  FMUL, [$0], [NORTH, RED] -> [$0] (t=7, inv_iters=1)
} (idx_per_ii=3)

PE(1,0):
{
  ADD, [NORTH, RED], [#1] -> [NORTH, RED] (t=4, inv_iters=1)
} (idx_per_ii=0)
{
  RETURN_VALUE, [$0] (t=9, inv_iters=2)
} (idx_per_ii=1)
{
  ICMP_SGE, [NORTH, RED], [arg0] -> [$1] (t=6, inv_iters=1)
} (idx_per_ii=2)
{
  GRANT_PREDICATE, [WEST, RED], [$1] -> [$0] (t=7, inv_iters=1)
} (idx_per_ii=3)

PE(0,1):
{
  GEP, [arg1], [EAST, RED] -> [$0] (t=4, inv_iters=1)
} (idx_per_ii=0)
{
  LOAD, [$0] -> [SOUTH, RED] (t=5, inv_iters=1)
} (idx_per_ii=1)
{
  GRANT_ONCE, [#1.000000] -> [SOUTH, RED] (t=3, inv_iters=0)
} (idx_per_ii=3)

PE(1,1):
{
  GRANT_ONCE, [#0] -> [$1] (t=0, inv_iters=0)
} (idx_per_ii=0)
{
  DATA_MOV, [$8] -> [SOUTH, RED] (t=5, inv_iters=1)
  PHI_START, [$1], [SOUTH, RED] -> [$8] (t=1, inv_iters=0)
} (idx_per_ii=1)
{
  ICMP_SLT, [$8], [arg0] -> [$0] (t=2, inv_iters=0)
} (idx_per_ii=2)
{
  GRANT_PREDICATE, [$8], [$0] -> [WEST, RED], [SOUTH, RED] (t=3, inv_iters=0)
} (idx_per_ii=3)

