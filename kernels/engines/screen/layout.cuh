// Lays out the workspace and the index of a screen whose method plan.cu has chosen.
#ifndef GB_SCREEN_LAYOUT_CUH
#define GB_SCREEN_LAYOUT_CUH

#include "engines/screen/screen.cuh"

// What is made of x alone goes to the task's index, if the screen uses that.
void gb_screen_lay_out(gb_screen *screen, const gb_hardware *hardware, gb_carver *carver);

void gb_screen_lay_out_index(gb_screen *screen, gb_carver *index, gb_carver *workspace);

// An index hides the copies of a row that no k up to 1024 can need.
constexpr int GB_INDEX_COPIES = 1025;

#endif
