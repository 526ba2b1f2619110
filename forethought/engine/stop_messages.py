"""What the user is told when no model can write the answer."""

SORRY = {"en": "I could not finish this request: {why}.", "zh": "未能完成这个请求：{why}。"}
SO_FAR = {"en": "Results so far:", "zh": "目前已得到的结果："}
LIMIT = {"en": "it reached the limit {name}", "zh": "已达到 {name} 的上限"}
WHY = {
    "bad_model_output": {"en": "the model's replies could not be used", "zh": "模型的回复无法使用"},
    "context_overflow": {
        "en": "it does not fit the model's context",
        "zh": "内容超出了模型的上下文长度",
    },
    "refused": {"en": "the model or its provider refused it", "zh": "模型或服务商拒绝了该请求"},
    "stopped": {"en": "a middleware ended it", "zh": "中间件终止了该请求"},
    "rejected": {"en": "it was rejected at approval", "zh": "审批未通过"},
    "loop": {"en": "the model kept repeating itself", "zh": "模型陷入了重复"},
    "incomplete": {"en": "some steps failed", "zh": "部分步骤失败了"},
}
