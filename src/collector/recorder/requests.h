/* Executes the requests of the client. */
#pragma once

#include "collector/recorder/recorder.h"

/* Executes `request` and queues its response. Precondition: its kind is not CLIENT_REQUEST_DETACH.
 */
void requests_execute_request(Recorder *recorder, const ClientRequest *request);
