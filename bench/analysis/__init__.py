"""From stored predictions to tidy results, chosen settings and leaderboards. Nothing here trains."""
