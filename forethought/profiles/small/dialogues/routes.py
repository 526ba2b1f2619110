"""The choice of a pattern. Left to itself, the model answers from memory what it must look up."""

from forethought.profiles.small.dialogues.turns import Dialogue


def _route(request: str, reason: str, pattern: str) -> tuple[str, str]:
    return f"Request: {request}", f"Reason: {reason}\nPattern: {pattern}"


ROUTER: Dialogue = {
    "en": [
        _route("What do 8 Oak desks weigh?", "A tool must find one desk's weight.", "rewoo"),
        _route("Say good morning in French.", "That is common knowledge.", "direct"),
        _route("Why did the build fail?", "Each finding decides where to look next.", "react"),
        _route("Book a room, then invite Ada.", "These change things, in order.", "plan_execute"),
    ],
    "zh": [
        _route("8 张橡木课桌有多重？", "要用工具查出一张课桌的重量。", "rewoo"),
        _route("“早上好”用法语怎么说？", "这是常识。", "direct"),
        _route("构建为什么失败了？", "下一步查什么取决于上一步的结果。", "react"),
        _route("先订会议室，再邀请何芸。", "这些操作会改动数据，要按顺序做。", "plan_execute"),
    ],
}
