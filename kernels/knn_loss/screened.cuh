// knn_loss by a screened search, for `fused` and `mma`. With labels the rows are grouped by class
// first, and each query is scanned against its own class alone.
#ifndef GB_KNN_LOSS_SCREENED_CUH
#define GB_KNN_LOSS_SCREENED_CUH

#include "engines/plan.cuh"
#include "engines/screen/search.cuh"
#include "knn_loss/classes.cuh"
#include "knn_loss/gradient.cuh"

template <const gb_scanner &Scanner> static gb_screen_task gb_knn_loss_task(const gb_call *call)
{
    const gb_knn_loss_params &params = gb_params<gb_knn_loss_params>(call);
    const gb_screen_task task = {
        .scanner = &Scanner,
        .x = call->inputs[GB_KNN_LOSS_X],
        .queries = call->inputs[GB_KNN_LOSS_X],
        .search = gb_search_of(params.n, params.n, 1, 0),
        .metric = GB_SQEUCLIDEAN,
        .self = true,
        .classes = gb_present(&call->inputs[GB_KNN_LOSS_LABELS]),
        .k = static_cast<int>(params.k),
        .indices = call->outputs[GB_KNN_LOSS_INDICES],
    };
    return gb_screen_tuned(task, call);
}

template <gb_screen_task (*TaskOf)(const gb_call *)> struct gb_screened_loss {
    gb_screen screen;
    double *finish_scratch;
    gb_class_scratch class_scratch = {}; // with labels only

    gb_screened_loss(gb_carver *carver, const gb_call *call)
        : screen(gb_screen_plan(TaskOf(call), call->hardware, carver)),
          finish_scratch(gb_carve<double>(carver, gb_knn_loss_finish_scratch(call)))
    {
        if (screen.task.classes) {
            class_scratch = gb_carve_class_scratch(carver, static_cast<int>(screen.task.x.rows));
        }
    }

    void run(const gb_call *call) const
    {
        if (screen.task.classes) {
            gb_group_by_class(screen, call->inputs[GB_KNN_LOSS_LABELS], class_scratch,
                              gb_stream(call));
        }
        gb_screen_search(screen, call);
        gb_with_type(call,
                     [&](auto real) { gb_knn_loss_finish<decltype(real)>(call, finish_scratch); });
    }
};

#endif
