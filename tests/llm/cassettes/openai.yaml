interactions:
- request:
    body: '{"model":"gpt-6.2-sol","stream":true,"instructions":"Be brief.","input":[{"role":"user","content":[{"type":"input_text","text":"Look
      twice."}]}],"tools":[{"type":"function","name":"look","description":"Looks.","parameters":{"type":"object","properties":{"at":{"type":"string"}}},"strict":false}],"max_output_tokens":16000,"prompt_cache_key":"e89512012dd272aaa7cdf38aaa4dee83","store":false,"reasoning":{"effort":"medium","summary":"auto"},"include":["reasoning.encrypted_content"]}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45155/v1/responses
  response:
    body:
      string: "event: response.created\ndata: {\"type\":\"response.created\",\"response\":{\"id\":\"resp-7EolXBR9PEOM8E-O\",\"object\":\"response\",\"created_at\":1798888310,\"model\":\"gpt-6.2-sol\",\"status\":\"in_progress\",\"output\":[]}}\n\nevent:
        response.in_progress\ndata: {\"type\":\"response.in_progress\",\"response\":{\"id\":\"resp-7EolXBR9PEOM8E-O\",\"object\":\"response\",\"created_at\":1798888310,\"model\":\"gpt-6.2-sol\",\"status\":\"in_progress\",\"output\":[]}}\n\nevent:
        response.output_item.added\ndata: {\"type\":\"response.output_item.added\",\"output_index\":0,\"item\":{\"type\":\"reasoning\",\"id\":\"rs-Th6Jk2cqryQ6GbwX\",\"summary\":[]}}\n\nevent:
        response.output_item.done\ndata: {\"type\":\"response.output_item.done\",\"output_index\":0,\"item\":{\"type\":\"reasoning\",\"id\":\"rs-Th6Jk2cqryQ6GbwX\",\"summary\":[],\"encrypted_content\":\"YWltb2NrLWVuY3J5cHRlZC1yZWFzb25pbmc6cnMtVGg2SmsyY3FyeVE2R2J3WA==\"}}\n\nevent:
        response.output_item.added\ndata: {\"type\":\"response.output_item.added\",\"output_index\":1,\"item\":{\"type\":\"function_call\",\"id\":\"fc-v71brcpYdCREO5lV\",\"call_id\":\"call_W7rlosOrVbI6oD3v\",\"name\":\"look\",\"arguments\":\"\",\"status\":\"in_progress\"}}\n\nevent:
        response.function_call_arguments.delta\ndata: {\"type\":\"response.function_call_arguments.delta\",\"item_id\":\"fc-v71brcpYdCREO5lV\",\"output_index\":1,\"delta\":\"{\\\"at\\\":\\\"caf\xE9\\\"}\"}\n\nevent:
        response.function_call_arguments.done\ndata: {\"type\":\"response.function_call_arguments.done\",\"item_id\":\"fc-v71brcpYdCREO5lV\",\"output_index\":1,\"arguments\":\"{\\\"at\\\":\\\"caf\xE9\\\"}\"}\n\nevent:
        response.output_item.done\ndata: {\"type\":\"response.output_item.done\",\"output_index\":1,\"item\":{\"type\":\"function_call\",\"id\":\"fc-v71brcpYdCREO5lV\",\"call_id\":\"call_W7rlosOrVbI6oD3v\",\"name\":\"look\",\"arguments\":\"{\\\"at\\\":\\\"caf\xE9\\\"}\",\"status\":\"completed\"}}\n\nevent:
        response.output_item.added\ndata: {\"type\":\"response.output_item.added\",\"output_index\":2,\"item\":{\"type\":\"function_call\",\"id\":\"fc-QcYyIz_Rd_3wcNfR\",\"call_id\":\"call_ADtbgh4mvcqTlbOs\",\"name\":\"look\",\"arguments\":\"\",\"status\":\"in_progress\"}}\n\nevent:
        response.function_call_arguments.delta\ndata: {\"type\":\"response.function_call_arguments.delta\",\"item_id\":\"fc-QcYyIz_Rd_3wcNfR\",\"output_index\":2,\"delta\":\"{\\\"at\\\":\\\"b\\\"}\"}\n\nevent:
        response.function_call_arguments.done\ndata: {\"type\":\"response.function_call_arguments.done\",\"item_id\":\"fc-QcYyIz_Rd_3wcNfR\",\"output_index\":2,\"arguments\":\"{\\\"at\\\":\\\"b\\\"}\"}\n\nevent:
        response.output_item.done\ndata: {\"type\":\"response.output_item.done\",\"output_index\":2,\"item\":{\"type\":\"function_call\",\"id\":\"fc-QcYyIz_Rd_3wcNfR\",\"call_id\":\"call_ADtbgh4mvcqTlbOs\",\"name\":\"look\",\"arguments\":\"{\\\"at\\\":\\\"b\\\"}\",\"status\":\"completed\"}}\n\nevent:
        response.completed\ndata: {\"type\":\"response.completed\",\"response\":{\"id\":\"resp-7EolXBR9PEOM8E-O\",\"object\":\"response\",\"created_at\":1798888310,\"model\":\"gpt-6.2-sol\",\"status\":\"completed\",\"output\":[{\"type\":\"reasoning\",\"id\":\"rs-Th6Jk2cqryQ6GbwX\",\"summary\":[],\"encrypted_content\":\"YWltb2NrLWVuY3J5cHRlZC1yZWFzb25pbmc6cnMtVGg2SmsyY3FyeVE2R2J3WA==\"},{\"type\":\"function_call\",\"id\":\"fc-v71brcpYdCREO5lV\",\"call_id\":\"call_W7rlosOrVbI6oD3v\",\"name\":\"look\",\"arguments\":\"{\\\"at\\\":\\\"caf\xE9\\\"}\",\"status\":\"completed\"},{\"type\":\"function_call\",\"id\":\"fc-QcYyIz_Rd_3wcNfR\",\"call_id\":\"call_ADtbgh4mvcqTlbOs\",\"name\":\"look\",\"arguments\":\"{\\\"at\\\":\\\"b\\\"}\",\"status\":\"completed\"}],\"usage\":{\"input_tokens\":0,\"output_tokens\":0,\"total_tokens\":0}}}\n\n"
    headers:
      content-type:
      - text/event-stream
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: "{\"model\":\"gpt-6.2-sol\",\"stream\":true,\"instructions\":\"Be brief.\",\"input\":[{\"role\":\"user\",\"content\":[{\"type\":\"input_text\",\"text\":\"Look
      twice.\"}]},{\"type\":\"reasoning\",\"id\":\"rs-Th6Jk2cqryQ6GbwX\",\"summary\":[],\"encrypted_content\":\"YWltb2NrLWVuY3J5cHRlZC1yZWFzb25pbmc6cnMtVGg2SmsyY3FyeVE2R2J3WA==\"},{\"type\":\"function_call\",\"id\":\"fc-v71brcpYdCREO5lV\",\"call_id\":\"call_W7rlosOrVbI6oD3v\",\"name\":\"look\",\"arguments\":\"{\\\"at\\\":\\\"caf\xE9\\\"}\"},{\"type\":\"function_call\",\"id\":\"fc-QcYyIz_Rd_3wcNfR\",\"call_id\":\"call_ADtbgh4mvcqTlbOs\",\"name\":\"look\",\"arguments\":\"{\\\"at\\\":\\\"b\\\"}\"},{\"type\":\"function_call_output\",\"call_id\":\"call_W7rlosOrVbI6oD3v\",\"output\":\"Saw
      {\\\"at\\\":\\\"caf\xE9\\\"}\"},{\"type\":\"function_call_output\",\"call_id\":\"call_ADtbgh4mvcqTlbOs\",\"output\":\"Saw
      {\\\"at\\\":\\\"b\\\"}\"}],\"tools\":[{\"type\":\"function\",\"name\":\"look\",\"description\":\"Looks.\",\"parameters\":{\"type\":\"object\",\"properties\":{\"at\":{\"type\":\"string\"}}},\"strict\":false}],\"max_output_tokens\":16000,\"prompt_cache_key\":\"e89512012dd272aaa7cdf38aaa4dee83\",\"store\":false,\"reasoning\":{\"effort\":\"medium\",\"summary\":\"auto\"},\"include\":[\"reasoning.encrypted_content\"]}"
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45155/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp--bRnuHWjM2D-anbc","object":"response","created_at":1798888310,"model":"gpt-6.2-sol","status":"in_progress","output":[]}}


        event: response.in_progress

        data: {"type":"response.in_progress","response":{"id":"resp--bRnuHWjM2D-anbc","object":"response","created_at":1798888310,"model":"gpt-6.2-sol","status":"in_progress","output":[]}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs-eKyrY2_rjdKnCq36","summary":[]}}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs-eKyrY2_rjdKnCq36","summary":[],"encrypted_content":"YWltb2NrLWVuY3J5cHRlZC1yZWFzb25pbmc6cnMtZUt5clkyX3JqZEtuQ3EzNg=="}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg-5EwOwGbqHlUP8Igy","status":"in_progress","role":"assistant","content":[]}}


        event: response.content_part.added

        data: {"type":"response.content_part.added","item_id":"msg-5EwOwGbqHlUP8Igy","output_index":1,"content_index":0,"part":{"type":"output_text","text":"","annotations":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg-5EwOwGbqHlUP8Igy","output_index":1,"content_index":0,"delta":"Both
        are there."}


        event: response.output_text.done

        data: {"type":"response.output_text.done","item_id":"msg-5EwOwGbqHlUP8Igy","output_index":1,"content_index":0,"text":"Both
        are there."}


        event: response.content_part.done

        data: {"type":"response.content_part.done","item_id":"msg-5EwOwGbqHlUP8Igy","output_index":1,"content_index":0,"part":{"type":"output_text","text":"Both
        are there.","annotations":[]}}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg-5EwOwGbqHlUP8Igy","status":"completed","role":"assistant","content":[{"type":"output_text","text":"Both
        are there.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp--bRnuHWjM2D-anbc","object":"response","created_at":1798888310,"model":"gpt-6.2-sol","status":"completed","output":[{"type":"reasoning","id":"rs-eKyrY2_rjdKnCq36","summary":[],"encrypted_content":"YWltb2NrLWVuY3J5cHRlZC1yZWFzb25pbmc6cnMtZUt5clkyX3JqZEtuQ3EzNg=="},{"type":"message","id":"msg-5EwOwGbqHlUP8Igy","status":"completed","role":"assistant","content":[{"type":"output_text","text":"Both
        are there.","annotations":[]}]}],"usage":{"input_tokens":0,"output_tokens":0,"total_tokens":0}}}


        '
    headers:
      content-type:
      - text/event-stream
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
version: 1
