// Puts the rows of each class together, for a screened search within classes.
#ifndef GB_KNN_LOSS_CLASSES_CUH
#define GB_KNN_LOSS_CLASSES_CUH

#include "engines/screen/screen.cuh"

struct gb_class_scratch {
    int bits;         // of a position
    unsigned *firsts; // a hash table with twice as many slots as those can count
    unsigned *keys, *sorted_keys;
    int32_t *shuffled; // the row at each position, before sorting
    gb_sorter sorter;
};

gb_class_scratch gb_carve_class_scratch(gb_carver *carver, int rows);

// Fills the screen's order and spans. The rows of a class stay in the order of its shuffle.
void gb_group_by_class(const gb_screen &screen, const gb_array &labels,
                       const gb_class_scratch &scratch, cudaStream_t stream);

#endif
