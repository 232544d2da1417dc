// What the tests of stopped studies share.
#ifndef EMFIT_TESTS_CLI_STUDY_RESUME_H
#define EMFIT_TESTS_CLI_STUDY_RESUME_H

#include "command.h"

// Long enough to be stopped well before its end.
inline const char *const long_study =
    "study gmm --truth 'weight=.5,.5 mean=-2,2 variance=4,4' --samples 200 --replicates 4000 "
    "--start truth --algorithm nem --sweep noise=0,1 --max-iter 30 --reach none --no-seconds ";

// Shell commands that start a run, and return once it has added to out.csv's checkpoint.
inline std::string until_it_has_saved(const std::string &command) {
    return "saved() { cat out.csv.checkpoint 2>/dev/null | cksum; }; before=$(saved); " + command +
           " & while kill -0 $! && [ \"$(saved)\" = \"$before\" ]; do sleep 0.002; done; ";
}

#endif
