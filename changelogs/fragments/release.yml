release_summary: >-
  Tasks are right by default: one that does not reach its state fails, and an empty variable cannot widen a deletion.
  Right results stay the same, and each breaking change below says what to do. Sets have waves and ``purge``, Helm
  deploys every edit and many releases in one task, and a deploy shows a plan, its progress and the cause of a failure.
