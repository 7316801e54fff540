// Edits the orders on standard input, and prints the edit as a JSON patch and the patched orders.

#include <stdio.h>

#include "cJSON.h"
#include "cJSON_Utils.h"

static char text[1 << 20];

static void Print(char* json) {
  puts(json);
  cJSON_free(json);
}

int main(void) {
  if (fread(text, 1, sizeof text - 1, stdin) == 0) return 1;
  cJSON_Minify(text);
  cJSON* orders = cJSON_Parse(text);
  if (orders == NULL) return 1;

  cJSON* edited = cJSON_Duplicate(orders, 1);
  cJSON* order = NULL;
  cJSON_ArrayForEach(order, edited) {
    if (cJSON_IsTrue(cJSON_GetObjectItem(order, "paid"))) {
      cJSON_DeleteItemFromObject(order, "note");
    } else {
      cJSON_AddStringToObject(order, "remind", cJSONUtils_GetPointer(order, "/note")->valuestring);
    }
  }

  // Making a patch sorts the objects, after which this release cannot add to them.
  cJSON* original = cJSON_Duplicate(orders, 1);
  cJSON* patch = cJSONUtils_GeneratePatches(original, edited);
  if (cJSONUtils_ApplyPatches(orders, patch) != 0 || !cJSON_Compare(orders, edited, 1)) return 1;
  Print(cJSON_PrintUnformatted(patch));
  Print(cJSON_Print(orders));
  cJSON_Delete(patch);
  cJSON_Delete(original);
  cJSON_Delete(edited);
  cJSON_Delete(orders);
  return 0;
}
