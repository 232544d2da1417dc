// What the tests of stopped fits share.
#ifndef EMFIT_TESTS_CLI_RESUME_H
#define EMFIT_TESTS_CLI_RESUME_H

#include "command.h"

// W0, W1 and so on.
inline std::string many_wells(int count) {
    const std::string rows = wells_table({"@"}, 12).substr(std::string("well,x,y\n").size());
    std::string text = "well,x,y\n";
    for (int i = 0; i < count; i++) {
        const std::string well = "W" + std::to_string(i);
        text.append(replaced(rows, "@", well)).append(well + "," + std::to_string(i % 11) + ",5\n");
    }
    return text;
}

// Shell commands that start a fit, and return once out.csv has a checkpoint. The command's last
// option gets a full pipe for its output, so the run cannot end before it is killed.
inline std::string until_it_has_a_checkpoint(const std::string &command) {
    return "rm -f ../pipe; mkfifo ../pipe; exec 3<>../pipe; "
           "dd if=/dev/zero of=../pipe bs=4096 oflag=nonblock 2>/dev/null; " +
           command +
           " ../pipe & while kill -0 $! && [ ! -e out.csv.checkpoint ]; do sleep 0.002; done; ";
}

#endif
