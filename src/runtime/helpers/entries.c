// entries.c: works out the entries of a matrix from the finished graph of pattern.c.
//
// The columns of a node are the inputs that it reaches. A search from each wanted node would be
// quadratic where many share a long history, and listing the columns of every shared node would be
// quadratic along a running sum. So both go on at once: searches stop at the nodes that have their
// lists, and the shared nodes get theirs, oldest first, for as much work as the searches have done
// beyond a few passes over the graph.
#include "pattern.c" // NOLINT(bugprone-suspicious-include)

// HELPER adc_survey needs adc_graph adc_take_zeroed adc_add_entry adc_slot
/* Some inputs, as their nodes in no order. Equal lists are mostly one, as the latest are kept in a
   small table. */
struct adc_inputs {
    struct adc_link *partners;   /* The lists with which it meets in second derivatives. */
    unsigned count, hash, stamp; /* The last search that took it in. */
    unsigned *items;
};

struct adc_link {
    struct adc_link *next;
    struct adc_inputs *inputs;
};

enum { ADC_REACHED = 1, ADC_SHARED = 2, ADC_WANTED = 4, ADC_LISTED = 8 };
enum { ADC_SUBSUMED = 16, ADC_CURVED = 32 };

typedef struct {
    const adc_graph *graph;
    unsigned char *marks;
    unsigned
        *stamps;   /* The last search that met the node; or once it is listed, its list's place. */
    unsigned *met; /* The last search that met the input. */
    unsigned *stack, *found;
    struct adc_inputs **lists, **latest;
    unsigned stamp, found_count;
    size_t list_count, list_room, visits, copies;
} adc_survey;

/* Marks all that the node reaches. The first mark also finds the nodes that are reached twice. */
static void adc_mark_from(adc_survey *survey, unsigned root, unsigned char mark) {
    unsigned char again = mark == ADC_REACHED ? ADC_SHARED : 0;
    size_t height = 0;
    if (!(survey->marks[root] & mark))
        survey->stack[height++] = root;
    survey->marks[root] |= mark;
    while (height) {
        const struct adc_node *node = &survey->graph->nodes[survey->stack[--height]];
        for (int k = 0; k < 2; k++) {
            unsigned char *marks = &survey->marks[node->sides[k]];
            if (!(*marks & mark))
                survey->stack[height++] = node->sides[k];
            *marks |= *marks & mark ? again : mark;
        }
    }
}

static adc_survey adc_survey_new(const adc_graph *graph) {
    adc_tape *tape = graph->tape;
    size_t count = graph->node_count;
    adc_survey survey = {.graph = graph};
    survey.marks = adc_take_zeroed(tape, count, sizeof *survey.marks);
    survey.stamps = adc_take_zeroed(tape, count, sizeof *survey.stamps);
    survey.stack = adc_take(tape, count + 1, sizeof *survey.stack);
    survey.found = adc_take(tape, graph->columns, sizeof *survey.found);
    survey.met = adc_take_zeroed(tape, graph->columns + 1, sizeof *survey.met);
    survey.lists = adc_extend(tape, NULL, 0, &survey.list_room, sizeof(struct adc_inputs *));
    survey.latest = adc_take_zeroed(tape, 512, sizeof(struct adc_inputs *));
    for (size_t row = 0; row < graph->rows; row++)
        adc_mark_from(&survey, graph->outputs[row], ADC_REACHED);
    return survey;
}

static void adc_start_search(adc_survey *survey) {
    if (++survey->stamp == 0)
        ADC_FAIL("a pattern has 2^32 sets; cut the problem into parts");
    survey->found_count = 0;
}

static inline struct adc_inputs *adc_list_of(const adc_survey *survey, unsigned node) {
    return survey->marks[node] & ADC_LISTED ? survey->lists[survey->stamps[node]] : NULL;
}

static inline void adc_meet(adc_survey *survey, unsigned input) {
    if (survey->met[input] != survey->stamp)
        survey->found[survey->found_count++] = input;
    survey->met[input] = survey->stamp;
}

static void adc_take_in(adc_survey *survey, struct adc_inputs *inputs) {
    if (inputs->stamp == survey->stamp)
        return;
    inputs->stamp = survey->stamp;
    survey->copies += inputs->count;
    for (unsigned k = 0; k < inputs->count; k++)
        adc_meet(survey, inputs->items[k]);
}

static int adc_is_found(const adc_survey *survey, const struct adc_inputs *inputs) {
    unsigned k = 0;
    while (k < inputs->count && survey->met[inputs->items[k]] == survey->stamp)
        k++;
    return k == survey->found_count && k == inputs->count;
}

static struct adc_inputs *adc_end_search(adc_survey *survey) {
    unsigned count = survey->found_count, hash = 0;
    for (unsigned k = 0; k < count; k++) {
        uint64_t mixed = survey->found[k] * (uint64_t)0x9E3779B97F4A7C15U;
        hash += (unsigned)((mixed ^ mixed >> 32) * (uint64_t)0xBF58476D1CE4E5B9U >> 32);
    }
    struct adc_inputs **latest = &survey->latest[hash % 512], *inputs = *latest;
    if (inputs && inputs->hash == hash && adc_is_found(survey, inputs))
        return inputs;
    inputs = adc_take(survey->graph->tape, 1, sizeof *inputs);
    unsigned *items = adc_take(survey->graph->tape, count, sizeof *items);
    memcpy(items, survey->found, count * sizeof *items);
    *inputs = (struct adc_inputs){NULL, count, hash, 0, items};
    return *latest = inputs;
}

static void adc_list_inputs(adc_survey *survey, unsigned root) {
    adc_start_search(survey);
    size_t height = 0;
    for (survey->stack[height++] = root; height; survey->visits++) {
        unsigned node = survey->stack[--height];
        if (node <= survey->graph->columns) {
            if (node)
                adc_meet(survey, node);
        } else if (survey->marks[node] & ADC_LISTED) {
            adc_take_in(survey, adc_list_of(survey, node));
        } else if (survey->stamps[node] != survey->stamp) {
            survey->stamps[node] = survey->stamp;
            survey->stack[height++] = survey->graph->nodes[node].sides[0];
            survey->stack[height++] = survey->graph->nodes[node].sides[1];
        }
    }
    survey->lists = adc_extend(survey->graph->tape, survey->lists, survey->list_count,
                               &survey->list_room, sizeof(struct adc_inputs *));
    survey->lists[survey->list_count] = adc_end_search(survey);
    survey->stamps[root] = (unsigned)survey->list_count++;
    survey->marks[root] |= ADC_LISTED;
}

static void adc_list_wanted(adc_survey *survey) {
    size_t earned = 0, spent = 0, allowance = 8 * survey->graph->node_count;
    unsigned shared = (unsigned)survey->graph->columns + 1;
    for (unsigned node = 0; node < survey->graph->node_count; node++) {
        if (!(survey->marks[node] & ADC_WANTED))
            continue;
        for (; shared < node && spent + allowance < earned; shared++) {
            survey->visits = survey->copies = 0;
            if ((survey->marks[shared] & (ADC_SHARED | ADC_LISTED)) == ADC_SHARED)
                adc_list_inputs(survey, shared);
            spent += survey->visits + survey->copies;
        }
        survey->visits = 0;
        adc_list_inputs(survey, node);
        earned += survey->visits;
    }
}

/* Adds the row's entries before the column `end`, or else says whether the plan has them. */
static _Bool adc_give_row(adc_plan *plan, size_t row, const unsigned *inputs, unsigned count,
                          size_t end, _Bool only_compares) {
    for (unsigned k = 0; k < count; k++) {
        if (inputs[k] > end)
            continue;
        if (!only_compares)
            adc_add_entry(plan, row, inputs[k] - 1);
        else if (adc_slot(plan, row, inputs[k] - 1) == (size_t)-1)
            return 0;
    }
    return 1;
}

// HELPER adc_find_jacobian needs adc_survey
static _Bool adc_find_jacobian(const adc_graph *graph, adc_plan *plan, _Bool only_compares) {
    adc_survey survey = adc_survey_new(graph);
    for (size_t row = 0; row < graph->rows; row++)
        survey.marks[graph->outputs[row]] |= ADC_WANTED;
    adc_list_wanted(&survey);
    for (size_t row = 0; row < graph->rows; row++) {
        const struct adc_inputs *inputs = adc_list_of(&survey, graph->outputs[row]);
        if (!adc_give_row(plan, row, inputs->items, inputs->count, graph->columns, only_compares))
            return 0;
    }
    return 1;
}

// HELPER adc_find_hessian needs adc_survey
/* A node that is curved within a side gives all the entries that any node behind that side does. */
static void adc_choose_curved(adc_survey *survey) {
    for (size_t k = survey->graph->node_count - 1; k > 0; k--) {
        const struct adc_node *node = &survey->graph->nodes[k];
        if (!node->curved || (survey->marks[k] & (ADC_REACHED | ADC_SUBSUMED)) != ADC_REACHED)
            continue;
        survey->marks[k] |= ADC_CURVED;
        for (unsigned side = 0; side < 2; side++) {
            if (node->curved & (4 | 1U << side))
                survey->marks[node->sides[side]] |= ADC_WANTED;
            if (node->curved & 1U << side)
                adc_mark_from(survey, node->sides[side], ADC_SUBSUMED);
        }
    }
}

static void adc_add_link(adc_tape *tape, struct adc_link **first, struct adc_inputs *inputs) {
    if (*first && (*first)->inputs == inputs)
        return;
    struct adc_link *link = adc_take(tape, 1, sizeof *link);
    *link = (struct adc_link){*first, inputs};
    *first = link;
}

static void adc_pair_lists(const adc_survey *survey, const struct adc_node *node) {
    for (unsigned side = 0; side < 2; side++) {
        struct adc_inputs *own = adc_list_of(survey, node->sides[side]);
        if (node->curved & 1U << side)
            adc_add_link(survey->graph->tape, &own->partners, own);
        if (node->curved & 4)
            adc_add_link(survey->graph->tape, &own->partners,
                         adc_list_of(survey, node->sides[!side]));
    }
}

static void adc_search_links(adc_survey *survey, const struct adc_link *link) {
    adc_start_search(survey);
    for (; link; link = link->next)
        adc_take_in(survey, link->inputs);
}

/* Gives each input of the list the union of the list's partners. */
static void adc_share_partners(adc_survey *survey, struct adc_inputs *inputs,
                               struct adc_link **rows) {
    if (!inputs->partners)
        return;
    adc_search_links(survey, inputs->partners);
    struct adc_inputs *all = adc_end_search(survey);
    inputs->partners = NULL;
    for (unsigned k = 0; k < inputs->count; k++)
        adc_add_link(survey->graph->tape, &rows[inputs->items[k] - 1], all);
}

static _Bool adc_find_hessian(const adc_graph *graph, adc_plan *plan, _Bool only_compares) {
    adc_survey survey = adc_survey_new(graph);
    adc_choose_curved(&survey);
    adc_list_wanted(&survey);
    for (size_t k = 0; k < graph->node_count; k++)
        if (survey.marks[k] & ADC_CURVED)
            adc_pair_lists(&survey, &graph->nodes[k]);
    struct adc_link **rows =
        adc_take_zeroed(graph->tape, graph->columns, sizeof(struct adc_link *));
    for (size_t k = 0; k < survey.list_count; k++)
        adc_share_partners(&survey, survey.lists[k], rows);
    for (size_t row = 0; row < graph->columns; row++) {
        adc_search_links(&survey, rows[row]);
        if (!adc_give_row(plan, row, survey.found, survey.found_count, row + 1, only_compares))
            return 0;
    }
    return 1;
}
