interactions:
- request:
    body: '{"model":"gpt-4o","stream":true,"messages":[{"role":"system","content":"Be
      brief."},{"role":"user","content":"Look twice."}],"max_tokens":16000,"stream_options":{"include_usage":true},"tools":[{"type":"function","function":{"name":"look","description":"Looks.","parameters":{"type":"object","properties":{"at":{"type":"string"}}}}}]}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45155/v1/chat/completions
  response:
    body:
      string: "data: {\"id\":\"chatcmpl-vyhxiEmc2lk9k52e\",\"object\":\"chat.completion.chunk\",\"created\":1798888310,\"model\":\"gpt-4o\",\"choices\":[{\"index\":0,\"delta\":{\"role\":\"assistant\",\"content\":null},\"logprobs\":null,\"finish_reason\":null}]}\n\ndata:
        {\"id\":\"chatcmpl-vyhxiEmc2lk9k52e\",\"object\":\"chat.completion.chunk\",\"created\":1798888310,\"model\":\"gpt-4o\",\"choices\":[{\"index\":0,\"delta\":{\"tool_calls\":[{\"index\":0,\"id\":\"call_fBnvD9I-V22RHre0\",\"type\":\"function\",\"function\":{\"name\":\"look\",\"arguments\":\"\"}}]},\"logprobs\":null,\"finish_reason\":null}]}\n\ndata:
        {\"id\":\"chatcmpl-vyhxiEmc2lk9k52e\",\"object\":\"chat.completion.chunk\",\"created\":1798888310,\"model\":\"gpt-4o\",\"choices\":[{\"index\":0,\"delta\":{\"tool_calls\":[{\"index\":0,\"function\":{\"arguments\":\"{\\\"at\\\":\\\"caf\xE9\\\"}\"}}]},\"logprobs\":null,\"finish_reason\":null}]}\n\ndata:
        {\"id\":\"chatcmpl-vyhxiEmc2lk9k52e\",\"object\":\"chat.completion.chunk\",\"created\":1798888310,\"model\":\"gpt-4o\",\"choices\":[{\"index\":0,\"delta\":{\"tool_calls\":[{\"index\":1,\"id\":\"call__0nz8WvFek0czNUH\",\"type\":\"function\",\"function\":{\"name\":\"look\",\"arguments\":\"\"}}]},\"logprobs\":null,\"finish_reason\":null}]}\n\ndata:
        {\"id\":\"chatcmpl-vyhxiEmc2lk9k52e\",\"object\":\"chat.completion.chunk\",\"created\":1798888310,\"model\":\"gpt-4o\",\"choices\":[{\"index\":0,\"delta\":{\"tool_calls\":[{\"index\":1,\"function\":{\"arguments\":\"{\\\"at\\\":\\\"b\\\"}\"}}]},\"logprobs\":null,\"finish_reason\":null}]}\n\ndata:
        {\"id\":\"chatcmpl-vyhxiEmc2lk9k52e\",\"object\":\"chat.completion.chunk\",\"created\":1798888310,\"model\":\"gpt-4o\",\"choices\":[{\"index\":0,\"delta\":{},\"logprobs\":null,\"finish_reason\":\"tool_calls\"}]}\n\ndata:
        {\"id\":\"chatcmpl-vyhxiEmc2lk9k52e\",\"object\":\"chat.completion.chunk\",\"created\":1798888310,\"model\":\"gpt-4o\",\"choices\":[],\"usage\":{\"prompt_tokens\":5,\"completion_tokens\":8,\"total_tokens\":13}}\n\ndata:
        [DONE]\n\n"
    headers:
      content-type:
      - text/event-stream
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: "{\"model\":\"gpt-4o\",\"stream\":true,\"messages\":[{\"role\":\"system\",\"content\":\"Be
      brief.\"},{\"role\":\"user\",\"content\":\"Look twice.\"},{\"role\":\"assistant\",\"content\":null,\"tool_calls\":[{\"id\":\"call_fBnvD9I-V22RHre0\",\"type\":\"function\",\"function\":{\"name\":\"look\",\"arguments\":\"{\\\"at\\\":\\\"caf\xE9\\\"}\"}},{\"id\":\"call__0nz8WvFek0czNUH\",\"type\":\"function\",\"function\":{\"name\":\"look\",\"arguments\":\"{\\\"at\\\":\\\"b\\\"}\"}}]},{\"role\":\"tool\",\"tool_call_id\":\"call_fBnvD9I-V22RHre0\",\"content\":\"Saw
      {\\\"at\\\":\\\"caf\xE9\\\"}\"},{\"role\":\"tool\",\"tool_call_id\":\"call__0nz8WvFek0czNUH\",\"content\":\"Saw
      {\\\"at\\\":\\\"b\\\"}\"}],\"max_tokens\":16000,\"stream_options\":{\"include_usage\":true},\"tools\":[{\"type\":\"function\",\"function\":{\"name\":\"look\",\"description\":\"Looks.\",\"parameters\":{\"type\":\"object\",\"properties\":{\"at\":{\"type\":\"string\"}}}}}]}"
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45155/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-6qFMR7NjzC40e5IE","object":"chat.completion.chunk","created":1798888310,"model":"gpt-4o","choices":[{"index":0,"delta":{"role":"assistant","content":""},"logprobs":null,"finish_reason":null}]}


        data: {"id":"chatcmpl-6qFMR7NjzC40e5IE","object":"chat.completion.chunk","created":1798888310,"model":"gpt-4o","choices":[{"index":0,"delta":{"content":"Both
        are there."},"logprobs":null,"finish_reason":null}]}


        data: {"id":"chatcmpl-6qFMR7NjzC40e5IE","object":"chat.completion.chunk","created":1798888310,"model":"gpt-4o","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}]}


        data: {"id":"chatcmpl-6qFMR7NjzC40e5IE","object":"chat.completion.chunk","created":1798888310,"model":"gpt-4o","choices":[],"usage":{"prompt_tokens":13,"completion_tokens":4,"total_tokens":17}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
version: 1
