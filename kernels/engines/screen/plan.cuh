// Chooses how a task is searched.
#ifndef GB_SCREEN_PLAN_CUH
#define GB_SCREEN_PLAN_CUH

#include "engines/screen/screen.cuh"

gb_screen gb_screen_plan(gb_screen_task task, const gb_hardware *hardware, gb_carver *carver);

// The stages that prepare the task's x, with what they make in the index. It has no queries.
gb_screen gb_screen_plan_index(gb_screen_task task, gb_carver *index, gb_carver *workspace);

// 0 where an index would be too large beside x, as one of short rows is.
size_t gb_screen_index_bytes(const gb_screen_task &task);

// How many neighbours fit in a block's shared memory.
int gb_screen_longest_queue(const gb_screen_task &task, const gb_hardware *hardware);

#endif
